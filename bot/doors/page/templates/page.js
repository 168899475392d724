// The style sheet shows the view that the address names. This adds the chat's filter, and the keyboard's place.
"use strict";

const [chat, words, tag, shown, noMatch] = ["chat", "words", "tag", "shown", "no-match"].map((id) =>
  document.getElementById(id),
);
const posts = [...chat.querySelectorAll(".post")];
const simplified = new Map((chat.dataset.scriptPairs.match(/../gu) ?? []).map((pair) => [...pair]));
let searched; // each post's folded text, made at the first key

// Without case, width, or Traditional against Simplified Chinese, as the tavern itself compares.
function fold(text) {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Script=Han}/gu, (character) => simplified.get(character) ?? character);
}

function filter() {
  searched ??= posts.map((post) => fold([...post.querySelectorAll(".searched")].map((part) => part.textContent).join(" ")));
  const wanted = fold(words.value).split(/\s+/).filter(Boolean);
  posts.forEach((post, index) => {
    const hasTag = !tag.value || post.dataset.tag === tag.value;
    post.hidden = !(hasTag && wanted.every((word) => searched[index].includes(word)));
  });
  const count = posts.filter((post) => !post.hidden).length;
  shown.value = `${count} / ${posts.length}`;
  noMatch.hidden = count > 0;
  chat.classList.toggle("searching", wanted.length > 0); // A match must not hide under a fold.
}

function arrive() {
  const target = document.getElementById(location.hash.slice(1));
  const view = target?.closest(".view") ?? document.getElementById("today");
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#${view.dataset.under ?? view.id}` ? "page" : null;
  }
  if (!target || target === view) {
    view.querySelector(".tabs [aria-current]")?.focus({ preventScroll: true });
    return;
  }
  if (target.hidden) {
    words.value = tag.value = "";
    filter();
  }
  target.closest("details")?.setAttribute("open", "");
  target.scrollIntoView();
}

words.addEventListener("input", filter);
tag.addEventListener("input", filter);
chat.addEventListener("click", ({ target }) => {
  if (target.matches(".unfold")) target.closest(".post").classList.remove("folded");
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== words && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    location.hash = "chat";
    words.focus();
  }
});
addEventListener("hashchange", arrive);
document.documentElement.classList.add("scripted");
arrive();
