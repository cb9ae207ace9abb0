// The opencode 2.x service outlives its terminal, so wakes go through the terminal: it attends the
// sessions that it has open, and none once it quits.
import { attend } from "./link.js";

function setup({ client, data, ui }) {
  const attended = new Map();

  const wake = (sessionID) => (text) =>
    client.session.synthetic({ sessionID, text, description: text });

  function follow(open) {
    for (const [id, leave] of attended) {
      if (!open.includes(id) && attended.delete(id)) leave();
    }
    for (const id of open) {
      if (!attended.has(id)) attended.set(id, attend(id, id, wake(id)));
    }
  }

  const timer = setInterval(() => {
    const shown = [ui.router.current(), ...ui.tabs.list()].filter(({ sessionID }) => sessionID);
    follow(shown.map(({ sessionID }) => data.session.root(sessionID)));
  }, 500);

  return () => {
    clearInterval(timer);
    follow([]);
  };
}

export default { id: "rollcall.tui", setup };
