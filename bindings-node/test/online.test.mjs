/** `ship`, `sync` and the metric store. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Decimal, MetricStore } from "weirline";
import { open, shop } from "./fixtures.mjs";

test("events are enriched, built and served with their types", async (t) => {
  const folder = shop({
    "weirline.yml": "events: {enrich: {user: {as: who}}, allow: [user, who.plan]}",
    "models/plans.sql": `{{ config(online={'mart': 'm', 'entity': 'user', 'key': 'id'}) }}
      select payload->>'user' as id, payload->>'$.who.plan' as plan, occurred_at,
        9007199254740993 as big, 1.50 as exact, null as nothing
      from main_events.seen`,
  });
  const enrichers = { user: async (ids) => new Map(ids.map((id) => [id, { plan: "pro" }])) };
  const project = await open(t, folder, { enrichers });
  const event = { id: 1n, type: "seen", timestamp: new Date(5000), payload: { user: 7 } };
  const shipped = await project.ship([event, Buffer.from([255]), "{"]);
  assert.deepEqual([shipped.stored, shipped.rejected], [1, 2]);
  assert.ok((await project.build({ select: "plans", sync: true })).success);

  const store = await MetricStore.open(folder);
  t.after(() => store.close());
  await Promise.all([1, 2, 3, 4, 5].map((n) => store.publishMetrics("m", "user", 7, { n })));
  const exact = new Decimal("1.50");
  const values = {
    plan: "pro",
    occurred_at: new Date(5000),
    big: 9007199254740993n,
    exact,
    nothing: null,
    n: 5,
  };
  assert.deepEqual(await store.getMetrics("m", "user", [7, "constructor"]), new Map([[7, values]]));
  const where = { plan: ["pro", "team"], big: { gt: 9007199254740992n }, exact: 1.5 };
  assert.deepEqual(await store.findEntities("m", "user", where), { ids: ["7"], cursor: null });
  await assert.rejects(store.findEntities("m", "user", { plan: { $ne: 1 } }), /a range needs/);
  await assert.rejects(store.getMetrics("m/", "user", [7]), { code: "invalid_option" });
});
