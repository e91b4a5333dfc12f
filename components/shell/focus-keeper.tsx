'use client';

import { useEffect } from 'react';

const PLACES = 'li, article, section, form, main, [role=group], [tabindex]';

/** The element, and then each place round it that can stand in for it, from the nearest. */
function trailOf(element: HTMLElement): HTMLElement[] {
  const place = element.parentElement?.closest<HTMLElement>(PLACES);
  return [element, ...(place ? trailOf(place) : [])];
}

function standIn(place: HTMLElement) {
  if (!place.hasAttribute('tabindex')) {
    place.tabIndex = -1;
    place.dataset.standsIn = '';
  }
  place.focus({ preventScroll: true });
}

/**
 * A browser drops the focus when its control goes: a row is deleted, a button has done its work, a link changes the
 * page. This hands it to the nearest row, card or page that is left.
 */
export function FocusKeeper() {
  useEffect(() => {
    let trail: HTMLElement[] = [];
    const watcher = new MutationObserver(() => {
      if (document.activeElement !== document.body || trail[0]?.isConnected !== false) return;
      const place = trail.find(({ isConnected }) => isConnected);
      if (place) standIn(place);
    });
    watcher.observe(document.body, { childList: true, subtree: true });

    const stop = new AbortController();
    const options = { signal: stop.signal };
    function remember({ target }: FocusEvent) {
      // A dialog gives the focus back to its opener, so the opener's trail must outlast it.
      if (target instanceof HTMLElement && target.closest('main')) trail = trailOf(target);
    }
    function letGo() {
      trail = [];
      // While it can take the focus, a click on its text would send the next Tab back to its top.
      for (const place of document.querySelectorAll('[data-stands-in]')) place.removeAttribute('tabindex');
    }
    document.addEventListener('focusin', remember, options);
    document.addEventListener('pointerdown', letGo, options);
    return () => {
      watcher.disconnect();
      stop.abort();
    };
  }, []);
  return null;
}
