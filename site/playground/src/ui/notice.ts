/** A message across the top of the page, for a problem that is not the program's. */

import { byId } from "../dom.ts";

export function showNotice(message: string): void {
  const notice = byId("notice", HTMLElement);
  notice.hidden = false;
  byId("notice-text", HTMLElement).textContent = message;
  byId("close-notice", HTMLButtonElement).onclick = hideNotice;
}

export function hideNotice(): void {
  byId("notice", HTMLElement).hidden = true;
}
