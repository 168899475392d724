// Moving about: each entry of the browser's history keeps its view, the chat's filter, and the place on the page.
// Without this script, the style sheet shows the view that the address names.

const MESSAGE = /^(r\d+)?m\d+$/;
let arrivals = 0;
let isArriving = false;
let saving;

function save(address) {
  clearTimeout(saving);
  if (isArriving) return;
  history.replaceState({ filter: filters.map((each) => each.value), stretch, top: scrollY }, "", address);
}

function showView(view) {
  for (const each of document.querySelectorAll(".view")) each.classList.toggle("current", each === view);
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#${view.dataset.under ?? view.id}` ? "page" : null;
  }
}

async function arrive() {
  const [id, kept, arrival] = [location.hash.slice(1), history.state, ++arrivals];
  const view = MESSAGE.test(id) ? byId("chat") : (byId(id)?.closest(".view") ?? byId("today"));
  clearTimeout(saving);
  showView(view);
  isArriving = true;
  if (view.id === "chat") {
    filters.forEach((each, index) => (each.value = kept?.filter[index] ?? ""));
    Object.assign(stretch, kept?.stretch ?? { from: 0, to: STRETCH });
    await showChat(!kept && MESSAGE.test(id) && id);
    if (arrival !== arrivals) return;
  }
  const target = byId(id) === view ? null : byId(id);
  document.querySelector(".sought")?.classList.remove("sought");
  target?.classList.add("sought", "unfolded");
  target?.closest("details")?.setAttribute("open", "");
  if (kept || !target) scrollTo(0, kept?.top ?? 0);
  else target.scrollIntoView();
  if (!target) view.querySelector(".tabs [aria-current]")?.focus({ preventScroll: true });
  isArriving = false;
  save();
}

function go(address) {
  save();
  history.pushState(null, "", address);
  arrive();
}

async function search() {
  arrivals++;
  Object.assign(stretch, { from: 0, to: STRETCH });
  await showChat();
  scrollTo(0, 0);
  isArriving = false;
  save("#chat");
}

async function extend(newer) {
  const first = byId("posts").firstElementChild;
  const before = first.getBoundingClientRect().top;
  if (newer) stretch.from = Math.max(stretch.from - STRETCH, 0);
  else stretch.to += STRETCH;
  await showChat();
  scrollBy(0, first.getBoundingClientRect().top - before);
  save();
}

async function copy(button) {
  button.classList.add("unfolded");
  getSelection().selectAllChildren(button); // If the browser refuses the clipboard, the reader can still copy it.
  await navigator.clipboard.writeText(button.textContent);
  byId("copied").textContent = byId("copied").dataset.says;
  setTimeout(() => byId("copied").replaceChildren(), 2500);
}

addEventListener("click", (event) => {
  const pressed = event.target.closest("a[href^='#'], button");
  if (pressed?.matches("a") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(pressed.hash);
  } else if (pressed?.matches(".command")) copy(pressed);
  else if (pressed?.matches(".unfold")) pressed.closest(".post").classList.add("unfolded");
  else if (pressed?.matches(".more")) extend(pressed.id === "newer");
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filters[0] && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    if (!byId("chat").matches(".current")) go("#chat");
    filters[0].focus();
  }
});
addEventListener("scroll", () => {
  clearTimeout(saving);
  saving = setTimeout(() => save(), 150);
});
for (const each of filters) each.addEventListener("input", search);
addEventListener("popstate", arrive);
history.scrollRestoration = "manual";
document.documentElement.classList.add("scripted");
arrive();
