// The page is drawn from its state, whole, whenever that may have changed.

let draw = () => {};
let due = false;

export function drawWith(drawing) {
  draw = drawing;
  redraw();
}

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    draw();
  });
}

/** Changes a view's state, and shows the change. */
export function set(state, changes) {
  Object.assign(state, changes);
  redraw();
}

/** The properties that tie an input to a field of a view's state. */
export function bind(state, field) {
  return { value: state[field], oninput: (event) => set(state, { [field]: event.target.value }) };
}
