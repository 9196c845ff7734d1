/** The two ways to take code away: as a link, and as a file. */

import { byId, download } from "../dom.ts";
import { fragmentOf, type Program } from "../work/workspace.ts";
import { showNotice } from "./notice.ts";

export async function shareLink(program: Program): Promise<void> {
  const fragment = fragmentOf(program);
  if (fragment === null) return showNotice("This code is too long for a link. Use Save as .py, and send the file.");
  const field = byId("link", HTMLInputElement);
  const status = byId("share-status", HTMLElement);
  field.value = new URL(fragment, location.href).href;
  status.textContent = "";
  byId("share-dialog", HTMLDialogElement).showModal();
  field.focus();
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    status.textContent = "Copied.";
  } catch {
    status.textContent = "Copy the link above.";
  }
}

export function saveFile({ code, lesson }: Program): void {
  download(`${lesson?.name ?? "playground"}.py`, code, "text/x-python");
}
