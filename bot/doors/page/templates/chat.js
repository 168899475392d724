// The chat's list: a stretch of the messages that match the filter. The history is unpacked when it is first wanted.
"use strict";

const byId = (id) => document.getElementById(id);
const STRETCH = 50;
const filters = ["words", "tag", "room"].map(byId);
const drawn = new Map([...byId("posts").children].map((post) => [post.id, post]));
const stretch = { from: 0, to: STRETCH };
let unpacked;

function unpack() {
  return (unpacked ??= (async () => {
    if (document.readyState === "loading") await new Promise((done) => addEventListener("DOMContentLoaded", done));
    const packed = atob(byId("history").textContent);
    const bytes = new Uint8Array(packed.length);
    for (let index = 0; index < bytes.length; index++) bytes[index] = packed.charCodeAt(index);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    const { messages, simplified } = await new Response(stream).json();
    const forms = {};
    for (const [form, plain] of Object.entries(simplified)) forms[plain] = (forms[plain] ?? plain) + form;
    return { messages, simplified, forms, withId: new Map(messages.map((each) => [each.id, each])) };
  })());
}

// A word matches without case, width, or Traditional against Simplified Chinese, as the tavern itself compares.
function patternOf(word, { simplified, forms }) {
  const escaped = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  const classes = [...word].map((character) => {
    const wide = /[!-~]/.test(character) ? String.fromCodePoint(character.codePointAt(0) + 0xfee0) : "";
    return `[${[...(forms[simplified[character] ?? character] ?? character + wide)].map(escaped).join("")}]`;
  });
  return new RegExp(classes.join(""), "iu");
}

function matching(archive) {
  const [words, tag, room] = filters.map((each) => each.value);
  const patterns = words.normalize("NFKC").split(/\s+/).filter(Boolean).map((word) => patternOf(word, archive));
  const holds = (each, pattern) =>
    pattern.test(each.text) || pattern.test(`${each.author} ${each.tag} #${each.seq} ${each.files.map(([name]) => name)}`);
  return archive.messages.filter(
    (each) => (!tag || each.tag === tag) && (!room || each.room === room) && patterns.every((one) => holds(each, one)),
  );
}

// Strings among the children become text, never markup.
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function withEmphasis(text) {
  return text.split(/(\*\*[^*\n]+\*\*|`[^`\n]+`)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece[0] === "`" ? element("code", {}, piece.slice(1, -1)) : element("strong", {}, piece.slice(2, -2));
  });
}

function draw(message, archive) {
  const badge = (text, kind = "") => element("span", { className: `badge ${kind}` }, text);
  const answered = archive.withId.get(message.reply);
  const header = [
    element("b", {}, message.author),
    ...message.marks.map((mark) => badge(mark, "warn")),
    message.id[0] !== "m" && badge(message.room, "good"),
    message.tag && badge(message.tag),
    element("time", {}, message.at),
    element("a", { className: "seq", href: `#${message.id}` }, `#${message.seq}`),
  ];
  const body = [
    element("header", {}, ...header.filter(Boolean).flatMap((part) => [part, " "])),
    answered &&
      element("a", { className: "reply", href: `#${answered.id}` }, `↩ #${answered.seq} ${answered.author} ${answered.text.slice(0, 120)}`),
    element("div", { className: "prose plain" }, ...withEmphasis(message.text)),
    element("button", { className: "unfold" }, byId("older").dataset.unfold),
    ...message.files.map(([name, command]) =>
      element("figure", {}, `📎 ${name} `, command && element("button", { className: "command" }, command)),
    ),
  ];
  const avatar = element("span", { className: "avatar hue-7", ariaHidden: "true" }, [...message.author][0]?.toUpperCase());
  return element("article", { className: "post", id: message.id }, avatar, element("div", {}, ...body));
}

function postOf(message, archive) {
  if (!drawn.has(message.id)) drawn.set(message.id, draw(message, archive));
  const post = drawn.get(message.id);
  post.classList.toggle("long", message.text.length > 600 || message.text.split("\n").length > 15);
  return post;
}

// Show the stretch. With `around`, it is moved to that message first.
async function showChat(around) {
  const archive = await unpack();
  const found = matching(archive);
  const place = around ? found.findIndex((each) => each.id === around) : -1;
  if (place >= 0) Object.assign(stretch, { from: Math.max(place - 5, 0), to: place + STRETCH });
  byId("posts").replaceChildren(...found.slice(stretch.from, stretch.to).map((each) => postOf(each, archive)));
  byId("shown").value = `${found.length} / ${archive.messages.length}`;
  byId("no-match").hidden = found.length > 0;
  byId("no-such").hidden = !around || place >= 0;
  byId("newer").hidden = stretch.from === 0;
  byId("older").hidden = stretch.to >= found.length;
  byId("chat").classList.toggle("searching", filters[0].value.trim() !== ""); // A match must not hide under a fold.
}
