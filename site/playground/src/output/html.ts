/** A value's HTML, cut down to what can neither run, nor fetch, nor lead anywhere. */

import DOMPurify from "dompurify";
import { element } from "../dom.ts";
import { knownPage } from "./pages.ts";

const TAGS =
  "b blockquote br caption code dd div dl dt em h3 h4 hr i img li ol p pre small span strong sub sup " +
  "table tbody td tfoot th thead tr u ul";

const INERT = {
  ALLOWED_TAGS: TAGS.split(" "),
  ALLOWED_ATTR: ["alt", "colspan", "rowspan", "src", "style"],
  ALLOWED_URI_REGEXP: /^data:image\//,
  ADD_URI_SAFE_ATTR: ["colspan", "rowspan"],
  ALLOW_ARIA_ATTR: false,
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true as const,
};

// More would keep the page too busy to take a click on Stop.
const MOST_TAGS = 20_000;

/** Gives null if it is too large, or if nothing is left to show. */
export function renderHtml(markup: string): HTMLElement | null {
  if (markup.split("<", MOST_TAGS).length === MOST_TAGS) return null;
  // Nothing in a template loads or runs.
  const template = element("template", { innerHTML: markup });
  const frame = template.content.querySelector("iframe");
  if (frame) return knownPage(frame.srcdoc, frame.title);

  for (const drawing of template.content.querySelectorAll("svg")) drawing.replaceWith(asImage(drawing));
  const clean = DOMPurify.sanitize(template.innerHTML, INERT);
  if (!clean) return null;
  const images = clean.querySelectorAll("img");
  if (images.length === 0 && !clean.textContent.trim()) return null;
  images.forEach(makeZoomable);
  return element("div", { className: "html" }, clean);
}

/** As an image, a drawing can run no script and fetch nothing. */
function asImage(drawing: SVGElement): HTMLImageElement {
  const source = encodeURIComponent(new XMLSerializer().serializeToString(drawing));
  const alt = drawing.querySelector("title")?.textContent ?? "A drawing";
  return element("img", { src: `data:image/svg+xml,${source}`, alt });
}

/** A wide graph is shrunk to fit, which can make its numbers too small to read. */
function makeZoomable(image: HTMLImageElement): void {
  const button = element("button", { type: "button", className: "picture", title: "Zoom", ariaPressed: "false" });
  button.onclick = () => {
    button.ariaPressed = String(button.ariaPressed === "false");
  };
  image.removeAttribute("style");
  image.replaceWith(button);
  button.append(image);
}
