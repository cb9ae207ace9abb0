// Views describe elements with h(), and patch() makes the document match. Strings only ever become
// text nodes and attribute values, so nobody's words can become markup.

const SVG = "http://www.w3.org/2000/svg";
const INVISIBLE = /[^\P{Cc}\t\n]|[\p{DI}\p{Cs}\u2028\u2029\ufff9-\ufffb]/gu;
// Emoji and several scripts need one joiner or selector after a letter. A run could hide text.
const SHAPING =
  /(?<=[^\p{ASCII}\p{DI}]\ufe0f?)[\u200c\u200d]|(?<=[^\p{ASCII}\p{DI}]|[#*\d])[\ufe0e\ufe0f]/uy;
const described = new WeakMap();

/** h("li.row.live", { key, onclick, title }, ...children). The properties are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  const names = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: names || null }, children: rest };
}

/** Reuses each element by its key, or else its place, so that focus, scrolling and selection last. */
export function patch(parent, children) {
  const old = new Map([...parent.childNodes].map((node) => [described.get(node)?.id, node]));
  const wanted = flatten(children, "").map(([id, child]) => {
    const node = old.get(id) ?? create(child, parent);
    old.delete(id);
    return { id, child, node };
  });
  for (const node of old.values()) node.remove();
  let next = parent.firstChild;
  for (const { id, child, node } of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    update(node, child, described.get(node)?.props ?? {});
    described.set(node, { id, props: child.props });
  }
}

function flatten(children, path) {
  return children.flatMap((child, place) => {
    if (Array.isArray(child)) return flatten(child, `${path}${place}.`);
    if (child === null || child === undefined || child === false || child === "") return [];
    return [[`${path}${child.props?.key ?? place} ${child.tag}`, child]];
  });
}

function create({ tag }, parent) {
  if (!tag) return document.createTextNode("");
  const drawn = tag === "svg" || parent.namespaceURI === SVG;
  return drawn ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

/** Spells out what a person could not see, and a model would read. */
function visible(text) {
  return text.replaceAll("\r\n", "\n").replace(INVISIBLE, (character, at, whole) => {
    SHAPING.lastIndex = at;
    if (SHAPING.test(whole)) return character;
    const hex = character.codePointAt(0).toString(16);
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, "0")}`;
  });
}

function update(node, child, before) {
  if (!child.tag) {
    const text = visible(String(child));
    if (node.data !== text) node.data = text;
    return;
  }
  patch(node, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    const value = child.props[name];
    if (name === "value") {
      if (node.value !== value) node.value = value;
    } else if (name !== "key" && value !== before[name]) {
      assign(node, name, value);
    }
  }
}

function assign(element, name, value) {
  if (name.startsWith("on")) {
    element[name] = value ?? null;
  } else if (name === "vars") {
    for (const [key, amount] of Object.entries(value ?? {})) {
      element.style.setProperty(`--${key}`, amount);
    }
  } else if (
    value === null ||
    value === undefined ||
    (value === false && !name.startsWith("aria-"))
  ) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}
