"""What must hold of a page in every frame, on a projector and on a phone."""

SCREENS = [(1280, 720), (390, 844)]
LEAST_TEXT = dict(zip(SCREENS, (16, 12)))

CHECK = """([least, changing]) => {
  const problems = new Set();
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.getClientRects().length);
  const within = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1
    && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const scale = (matrix) => (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
  const size = (each) => parseFloat(getComputedStyle(each).fontSize) * scale(each.getScreenCTM?.());
  const slider = document.getElementById("slider");
  for (let i = 0; i <= slider.max; i++) {
    slider.value = i;
    slider.dispatchEvent(new Event("input"));
    const note = (each, what) => problems.add(`${i}: ${each.id || each.textContent} ${what}`);
    for (const each of all("button, input, select")) {
      const box = each.getBoundingClientRect();
      if (!within(box, screen)) note(each, "is off the screen");
      if (innerWidth < 700 && box.height < 44) note(each, "is too low for a finger");
    }
    for (const each of all(`#words > *, figcaption, #legend, .chart text, ${changing}`)) {
      const box = each.getBoundingClientRect();
      if (!each.textContent) continue;
      if (size(each) < least) note(each, "is too small");
      const holder = each.closest("#stage, #tray, #words, .chart, figure, main");
      if (!within(box, holder.getBoundingClientRect()) || !within(box, all("main")[0].getBoundingClientRect())) {
        note(each, "is cut off");
      }
    }
    for (const each of all("svg text")) if (size(each) < 11.8) note(each, "is tiny");
  }
  return [...problems].slice(0, 5);
}"""


def problems_in_every_frame(page, screen, changing):
    """`changing` selects what a step changes."""
    return page.evaluate(CHECK, [LEAST_TEXT[screen], changing])
