/** Serves the café's metrics on loopback. It needs no warehouse. */

import { createServer } from "node:http";
import { MetricStore } from "weirline";

const store = await MetricStore.open(new URL(".", import.meta.url));

async function answer([, route, id]) {
  if (route === "regulars") {
    return (await store.findEntities("loyalty", "customer", { orders: { gte: 2 } })).ids;
  }
  const metrics = (await store.getMetrics("loyalty", "customer", [id ?? ""])).get(id);
  if (metrics) await store.publishMetrics("loyalty", "customer", id, { last_seen: new Date() });
  return metrics;
}

const server = createServer(async (request, response) => {
  const body = await answer(request.url.split("/"));
  response.writeHead(body ? 200 : 404).end(JSON.stringify(body ?? null));
});
server.listen(Number(process.argv[2]), "127.0.0.1", () => console.log(server.address().port));
