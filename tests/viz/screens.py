"""What must hold of a page in every frame, on a projector and on a phone held either way."""

SCREENS = [(1280, 720), (390, 664), (844, 390)]
LEAST_TEXT = dict(zip(SCREENS, (16, 12, 12)))

CHECK = """([least, changing]) => {
  const problems = new Set();
  const all = (selector) => [...document.querySelectorAll(selector)]
    .filter((element) => element.getClientRects().length);
  const within = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1
    && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const scale = (matrix) => (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
  const size = (element) => parseFloat(getComputedStyle(element).fontSize) * scale(element.getScreenCTM?.());
  const slider = document.getElementById("slider");
  for (let i = 0; i <= slider.max; i++) {
    slider.value = i;
    slider.dispatchEvent(new Event("input"));
    const note = (element, what) => problems.add(`${i}: ${element.id || element.textContent} ${what}`);
    for (const element of all("button, input, select")) {
      const box = element.getBoundingClientRect();
      if (!within(box, screen)) note(element, "is off the screen");
      const onTop = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
      if (!element.contains(onTop)) note(element, "is covered");
      if (innerWidth < 700 && box.height < 44) note(element, "is too low for a finger");
    }
    for (const element of all(`#words > *, figcaption, #legend, .chart text, ${changing}`)) {
      const box = element.getBoundingClientRect();
      if (!element.textContent) continue;
      if (size(element) < least) note(element, "is too small");
      const holder = element.closest("#stage, #tray, #words, .chart, figure, main");
      if (holder.id === "tray" && least < 16) continue; // on a phone, a long list scrolls
      if (!within(box, holder.getBoundingClientRect()) || !within(box, all("main")[0].getBoundingClientRect())) {
        note(element, "is cut off");
      }
    }
    for (const element of all("svg text")) if (size(element) < 11.8) note(element, "is tiny");
  }
  return [...problems].slice(0, 5);
}"""


def problems_in_every_frame(page, screen, changing):
    """`changing` selects what a step changes."""
    return page.evaluate(CHECK, [LEAST_TEXT[screen], changing])
