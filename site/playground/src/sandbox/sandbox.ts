/** The page's side of the sandbox: a frame with no origin and no network, in which Python runs. */

import { frameScript } from "virtual:built";
import { Allowance } from "./allowance.ts";
import { failure, type RunEvent, readEvent } from "./events.ts";
import type { FromFrame, Job, Runtime, ToFrame } from "./messages.ts";

const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; worker-src blob:";

export class Sandbox {
  readonly #frame: HTMLIFrameElement;
  #port: MessagePort | undefined;

  private constructor(frame: HTMLIFrameElement) {
    this.#frame = frame;
  }

  /** Resolves when Python can take a job. */
  static async start(runtime: Runtime): Promise<Sandbox> {
    const frame = await addFrame();
    const sandbox = new Sandbox(frame);
    sandbox.#post({ kind: "start", runtime }, Object.values(runtime));
    const answer = await nextMessageFrom(frame);
    if (answer.kind === "failed") throw new Error(answer.reason);
    return sandbox;
  }

  /** Run a job in place of any that is running. Unless it is stopped or replaced, its last event is "done". */
  run(job: Job, listener: (event: RunEvent) => void): void {
    this.stop();
    const { port1, port2 } = new MessageChannel();
    const allowance = new Allowance();
    this.#port = port1;
    port1.onmessage = ({ data }) => {
      for (const event of eventsFor(data, allowance)) {
        if (event.kind === "done") this.stop();
        listener(event);
      }
    };
    this.#post({ kind: "run", job }, [port2]);
  }

  stop(): void {
    if (!this.#port) return;
    // A closed port still delivers the messages that were on their way.
    this.#port.onmessage = null;
    this.#port.close();
    this.#port = undefined;
    this.#post({ kind: "stop" });
  }

  #post(message: ToFrame, transfer: Transferable[] = []): void {
    this.#frame.contentWindow?.postMessage(message, "*", transfer);
  }
}

/** The event in a message, or the end of the run if the message is unreadable or one too many. */
function eventsFor(message: unknown, allowance: Allowance): RunEvent[] {
  const event = readEvent(message);
  const refusal = event ? allowance.spend(event) : "The program sent something that is not output, so it was stopped.";
  if (refusal) return [failure(refusal), { kind: "done" }];
  return event ? [event] : [];
}

function addFrame(): Promise<HTMLIFrameElement> {
  const frame = document.createElement("iframe");
  frame.hidden = true;
  frame.sandbox.add("allow-scripts");
  frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><script>${frameScript}</script>`;
  document.body.append(frame);
  return new Promise((resolve) => frame.addEventListener("load", () => resolve(frame), { once: true }));
}

function nextMessageFrom(frame: HTMLIFrameElement): Promise<FromFrame> {
  return new Promise((resolve) => {
    window.addEventListener("message", ({ source, data }) => {
      if (source === frame.contentWindow) resolve(data);
    });
  });
}
