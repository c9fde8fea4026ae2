import {
  ConflictError,
  isReason,
  NotFoundError,
  UnprocessableError,
  type Comparison,
  type Page,
  type PageQuery,
  type PromoteReply,
  type PromoteRequest,
  type Promotion,
  type RegisteredModel,
  type RollbackRequest,
} from '@forewarn/contracts';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { findRival } from './gate-sources.ts';
import { compare, findReplay, readComparison, type GateResult } from './gate.ts';
import { findModel, lockModel, toModel, type Requester } from './models.ts';
import { getVersion } from './versions.ts';

const describe = (version: number | null): string =>
  version === null ? 'no version' : `version ${version}`;

const toPromotion = (row: Row.Promotion): Promotion => ({
  action: row.action,
  version: row.version,
  previousVersion: row.previousVersion,
  actor: row.actor,
  reason: row.reason,
  forced: row.forced,
  comparison: row.comparison === null ? null : readComparison(row.comparison),
  at: row.at.toISOString(),
});

async function lockExpecting(
  tx: Queries,
  name: string,
  expectedVersion: number | null | undefined,
): Promise<Row.Model> {
  const model = await lockModel(tx, name);
  const { productionVersion } = toModel(model);
  if (expectedVersion === undefined || expectedVersion === productionVersion) return model;
  throw new ConflictError(
    `model "${name}" has ${describe(productionVersion)} in production, but the request expected ` +
      `${describe(expectedVersion)}. See "forewarn model history ${name}" for what changed.`,
  );
}

interface Change extends Pick<Promotion, 'action' | 'actor'> {
  reason: string | undefined;
  forced?: boolean;
  comparison?: Comparison;
}

async function changeProduction(
  tx: Queries,
  model: Row.Model,
  productionStack: number[],
  change: Change,
): Promise<RegisteredModel> {
  // The database's clock, read under the lock, keeps the history in order across API processes.
  const [{ at }] = await tx.$queryRaw<[{ at: Date }]>`SELECT clock_timestamp() AS at`;
  await tx.promotion.create({
    data: {
      ...change,
      reason: isReason(change.reason) ? change.reason : null,
      at,
      modelName: model.name,
      version: productionStack.at(-1)!,
      previousVersion: model.productionStack.at(-1),
    },
  });
  return toModel(await tx.model.update({ where: { name: model.name }, data: { productionStack } }));
}

function requirePass(
  { name, gate }: RegisteredModel,
  { comparison, needsCases }: GateResult,
): Comparison {
  if (comparison.passed) return comparison;
  const wanted =
    comparison.incidents < gate.minIncidents ? 'incidents' : 'telemetry, which can be all healthy';
  const upload = `upload newer ${wanted}, and name that dataset with "forewarn model gate ${name} --dataset NAME"`;
  const remedy = gate.dataset
    ? upload
    : `let a monitor of this model record for longer, or ${upload}`;
  throw new UnprocessableError(
    `the gate refuses version ${comparison.candidateVersion} of "${name}": ${comparison.refusals.join('; ')}. ` +
      (needsCases
        ? `To give it more to judge on, ${remedy}.`
        : comparison.productionVersion
          ? `Version ${comparison.productionVersion} stays in production.`
          : 'The starter goes on scoring.'),
    { comparison },
  );
}

/**
 * Puts a version in production, unless it is there already. The gate's result is only looked up
 * here, for the version that is in production under the lock; if it has none, TaskNeeded is thrown.
 */
export async function promote(
  tx: Queries,
  name: string,
  { version, expectedVersion, reason, force }: PromoteRequest,
  { actor, codeVersion }: Requester,
): Promise<PromoteReply> {
  const row = await lockExpecting(tx, name, expectedVersion);
  const model = toModel(row);
  const candidate = await getVersion(tx, name, version);
  if (model.productionVersion === version) return { ...model, comparison: null };
  const change: Change = { action: 'promote', actor, reason };

  const production = await findRival(tx, model, version);
  if (production) {
    const question = { candidate, production, policy: model.gate, codeVersion };
    if (force) {
      change.comparison = (await findReplay(tx, question)).comparison;
      change.forced = !change.comparison?.passed;
    } else {
      const result = await compare(tx, question);
      // A first version that no monitor waits for replaces nothing, so only what it is seen to do worse counts.
      const isIdle =
        model.productionVersion === null &&
        !(await tx.monitor.count({ where: { modelName: name } }));
      const isExcused = isIdle && result.needsCases && result.comparison.refusals.length === 1;
      change.comparison = isExcused ? result.comparison : requirePass(model, result);
    }
  }
  const changed = await changeProduction(tx, row, [...row.productionStack, version], change);
  return { ...changed, comparison: change.comparison ?? null };
}

/** Undoes the latest promotion that has not been undone. */
export async function rollBack(
  tx: Queries,
  name: string,
  { expectedVersion, toVersion, reason }: RollbackRequest,
  actor: string,
): Promise<RegisteredModel> {
  const model = await lockExpecting(tx, name, expectedVersion);
  const stack = model.productionStack.slice(0, -1);
  if (stack.length === 0)
    throw new ConflictError(
      `model "${name}" has no earlier promotion to roll back to, and keeps ` +
        `${describe(toModel(model).productionVersion)} in production. Promote a version instead, or return a monitor to the starter with "forewarn monitor set NAME --no-model".`,
    );
  if (toVersion !== undefined && toVersion !== stack.at(-1))
    throw new ConflictError(
      `a rollback of model "${name}" would put version ${stack.at(-1)} in production, but the request expected ` +
        `version ${toVersion}. See "forewarn model history ${name}" for what changed.`,
    );
  return changeProduction(tx, model, stack, { action: 'rollback', actor, reason });
}

export async function listHistory(
  db: Queries,
  modelName: string,
  query: PageQuery,
): Promise<Page<Promotion>> {
  await findModel(db, modelName);
  return findPage(
    'seq',
    query,
    (page) => db.promotion.findMany({ ...page, where: { ...page.where, modelName } }),
    toPromotion,
  );
}

/** The change that was in force at the ISO 8601 time `at`, or now. */
export async function getProduction(
  db: Queries,
  modelName: string,
  at: string | undefined,
): Promise<Promotion> {
  await findModel(db, modelName);
  const row = await db.promotion.findFirst({
    where: { modelName, at: { lte: at && new Date(at) } },
    orderBy: { seq: 'desc' },
  });
  if (row) return toPromotion(row);
  throw new NotFoundError(`no version of "${modelName}" had been promoted by ${at ?? 'now'}.`);
}
