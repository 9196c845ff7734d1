/**
 * The pages of `play` and `watch`, which need their scripts.
 *
 * No policy stops every way that a page has to reach the network, such as WebRTC or a preconnect link. So a page is
 * shown only if its shell is one that the build got from the package. All that a run supplies is the JSON.
 */

import { shells } from "virtual:built";
import { element } from "../dom.ts";
import { splitPage } from "./shell.ts";

export function knownPage(html: string, title: string): HTMLIFrameElement | null {
  const page = splitPage(html);
  const shell = shells.find(({ before, after }) => before === page?.before && after === page.after);
  if (!page || !shell) return null;
  const frame = element("iframe", { title });
  frame.sandbox.add("allow-scripts");
  frame.srcdoc = shell.before + page.content + shell.after + shell.extra;
  return frame;
}
