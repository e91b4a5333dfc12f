/** Collection starts here, with no request and no browser. */
export async function register() {
  if (process.env.NEXT_RUNTIME !== 'nodejs') return;
  const { shared } = await import('@/lib/runtime/current');
  let router: Promise<typeof import('@/app/router')> | undefined;
  shared.dispatch = async (request) => (await (router ??= import('@/app/router'))).dispatch(request);
  await (await import('@/lib/runtime/boot')).boot();
}
