// Shows the view that the address names, and starts the views once the service has described itself.

import { startForecast } from "./forecast/view.js";
import { startMap } from "./map/view.js";
import { startModels } from "./models/view.js";
import { callForJson } from "./shared/api.js";
import { byId } from "./shared/dom.js";
import { catchDrops } from "./shared/files.js";
import { checkModels, loadModels } from "./shared/models.js";
import { notify, withdraw } from "./shared/notices.js";
import { sentence } from "./shared/words.js";
import { startVerify } from "./verify/view.js";

const VIEWS = ["forecast", "map", "verify", "models"];
const RETRY_MS = 5000;
let isStarted = false;

function showView() {
  const current = VIEWS.find((name) => location.hash === `#${name}`) ?? VIEWS[0];
  for (const name of VIEWS) {
    byId(`${name}-view`).hidden = !isStarted || name !== current;
    const link = document.querySelector(`nav [href="#${name}"]`);
    link.ariaCurrent = name === current ? "page" : null;
    if (name === current) document.title = `${link.textContent} · hailodds`;
  }
  byId("starting").hidden = isStarted;
}

/** The verification catalogue, with the models loaded. An outage is sat out. */
async function describedService() {
  for (;;) {
    try {
      const [catalogue] = await Promise.all([callForJson("verify/catalogue"), loadModels()]);
      withdraw("start");
      return catalogue;
    } catch ({ message }) {
      await new Promise((retry) => {
        notify("start", `${sentence(message)} The page keeps trying.`, { "Try now": retry });
        setTimeout(retry, RETRY_MS);
      });
    }
  }
}

// Left to the browser, a submitted form would replace the page.
addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", showView);
catchDrops(document);
showView();

const catalogue = await describedService();
startForecast();
startMap();
startVerify(catalogue);
startModels(catalogue);
isStarted = true;
showView();
addEventListener("hashchange", () => location.hash === "#models" && checkModels());
