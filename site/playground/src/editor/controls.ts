/** The sliders, menus and tick boxes that the code asks for. */

import { element } from "../dom.ts";
import { findParams, type Menu, type Param, type Slider, sliderLiteral } from "./params.ts";

interface Control {
  parts: HTMLElement[];
  /** Show the value that the code has. */
  show(literal: string): void;
}

type Write = (literal: string) => void;

const HELP = 'Write {type: "slider", min: 0, max: 1}, {type: "boolean"} or ["a", "b"] after @param.';

export class Controls {
  readonly #holder: HTMLElement;
  readonly #rewrite: (param: Param, literal: string) => void;
  #params: Param[] = [];
  #controls: Control[] = [];

  constructor(holder: HTMLElement, rewrite: (param: Param, literal: string) => void) {
    this.#holder = holder;
    this.#rewrite = rewrite;
  }

  update(code: string): void {
    const params = findParams(code);
    // A control that was made anew would lose the focus, or the pointer that is dragging it.
    if (shapeOf(params) !== shapeOf(this.#params)) this.#build(params);
    this.#params = params;
    for (const [index, param] of params.entries()) this.#controls[index]?.show(param.literal);
  }

  #build(params: Param[]): void {
    const rows: HTMLElement[] = [];
    this.#controls = params.map((param, index) => {
      const id = `control-${index}`;
      const control = controlFor(param, id, (literal) => this.#rewrite(this.#params[index] ?? param, literal));
      rows.push(
        element("div", { className: "control" }, element("label", { htmlFor: id }, param.name), ...control.parts),
      );
      return control;
    });
    this.#holder.replaceChildren(...rows);
  }
}

function shapeOf(params: Param[]): string {
  return JSON.stringify(params.map(({ name, widget }) => [name, widget]));
}

function controlFor({ widget }: Param, id: string, write: Write): Control {
  switch (widget.kind) {
    case "slider":
      return slider(widget, id, write);
    case "menu":
      return menu(widget, id, write);
    case "tick-box":
      return tickBox(id, write);
    case "unreadable":
      return { parts: [element("p", {}, HELP)], show() {} };
  }
}

function slider(widget: Slider, id: string, write: Write): Control {
  const range = { min: String(widget.min), max: String(widget.max), step: String(widget.step) };
  const input = element("input", { id, type: "range", ...range });
  const shown = element("span", { className: "number", ariaHidden: "true" });
  input.oninput = () => write(sliderLiteral(widget, input.valueAsNumber, shown.textContent));
  function show(literal: string): void {
    input.value = String(Number(literal.replaceAll("_", "")));
    // The code may hold a number that the slider cannot reach.
    input.ariaValueText = literal;
    shown.textContent = literal;
  }
  return { parts: [input, shown], show };
}

function menu({ choices }: Menu, id: string, write: Write): Control {
  const other = element("option", { hidden: true });
  const select = element("select", { id }, ...choices.map(({ label, literal }) => new Option(label, literal)), other);
  select.onchange = () => write(select.value);
  function show(literal: string): void {
    const index = choices.findIndex((choice) => choice.literal === literal || `'${choice.label}'` === literal);
    other.textContent = literal;
    select.selectedIndex = index < 0 ? other.index : index;
  }
  return { parts: [select], show };
}

function tickBox(id: string, write: Write): Control {
  const input = element("input", { id, type: "checkbox" });
  input.onchange = () => write(input.checked ? "True" : "False");
  function show(literal: string): void {
    input.checked = literal === "True";
  }
  return { parts: [input], show };
}
