/** The page follows the system's theme until the learner chooses one. Its frames follow the page. */

import { byId } from "../dom.ts";
import { storage } from "../work/storage.ts";

const KEY = "micrograd_plus.theme";

export function setUpTheme(): void {
  const button = byId("theme", HTMLButtonElement);
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = storage()?.getItem(KEY);
  const isDark = () => (chosen ? chosen === "dark" : system.matches);

  function apply(): void {
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    button.ariaPressed = String(isDark());
  }
  button.onclick = () => {
    chosen = isDark() ? "light" : "dark";
    apply();
    storage()?.setItem(KEY, chosen);
  };
  system.onchange = apply;
  apply();
}
