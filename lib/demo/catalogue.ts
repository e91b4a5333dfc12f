import { randomInt } from 'node:crypto';

export const PRODUCTS = 60_000;

const FINISHES = ['Oak', 'Linen', 'Copper', 'Walnut', 'Wool', 'Slate', 'Cork', 'Enamel', 'Bamboo'];
const THINGS = ['lamp', 'stool', 'tray', 'shelf', 'basket', 'clock', 'planter', 'bench', 'mirror', 'rack'];
const ROOMS = ['kitchen', 'hall', 'study', 'garden', 'bedroom', 'bathroom', 'workshop'];
const BLURB = 'Made in small batches and finished by hand, so no two are quite alike. ';

export const pick = <T>(items: readonly T[]) => items[randomInt(items.length)]!;
export const idOf = (key: string) => Number(key.slice(key.lastIndexOf(':') + 1));
export const range = (count: number, first = 1) => Array.from({ length: count }, (_, i) => first + i);

/** An id from 1 to `count`, on a power law with a flattened head: many are popular and none dominates. */
export function skewed(count: number, random = Math.random()): number {
  const [head, slope] = [12, -0.25];
  const [first, last] = [head ** slope, (head + count) ** slope];
  return Math.min(
    count,
    1 + Math.max(0, Math.floor((first - random * (first - last)) ** (1 / slope) - head)),
  );
}

export const summaryOf = (id: number) => ({
  product: id,
  name: `${FINISHES[id % FINISHES.length]} ${THINGS[id % THINGS.length]}`,
  room: ROOMS[id % ROOMS.length]!,
  price: 9.5 + ((id * 37) % 240),
});

export const productOf = (id: number) => ({
  ...summaryOf(id),
  stock: (id * 13) % 80,
  related: range(8).map((n) => 1 + ((id * 31 + n * 997) % PRODUCTS)),
  description: BLURB.repeat(17 + ((id * 7) % 26)).trim(),
});

export const profileOf = (id: number) => ({
  id,
  plan: id % 7 === 0 ? 'plus' : 'free',
  currency: id % 3 === 0 ? 'USD' : 'EUR',
  basket: range(id % 5).map((n) => summaryOf(1 + ((id * n * 17) % 900))),
});

const ACTIONS = ['view', 'view', 'view', 'search', 'add-to-basket', 'save', 'checkout'];

export const newActivity = () => ({
  action: pick(ACTIONS),
  product: skewed(PRODUCTS),
  device: pick(['phone', 'phone', 'laptop', 'tablet']),
  request: randomInt(2 ** 40).toString(36),
});

export const newMessage = () => ({
  subject: pick(['Your order has shipped', 'Back in stock', 'Price drop on a saved item']),
  order: 70_000 + randomInt(900),
  delivery: randomInt(2 ** 40).toString(36),
});
