import {
  ConflictError,
  NotFoundError,
  type GatePolicy,
  type Page,
  type PageQuery,
  type RegisteredModel,
} from '@forewarn/contracts';
import { findPage, lockDataset, refuseIfReferredTo, type Queries, type Row } from '@forewarn/store';
import { namesStarter, requireNotStarter, starterVersion } from './starter.ts';
import { fromStoredGate, toStoredGate } from './stored-gate.ts';

export interface Requester {
  /** The name of the caller's token. */
  actor: string;
  /** Of the science code, and so part of the identity of any job that the call needs. */
  codeVersion: string;
}

export function toModel(row: Row.Model): RegisteredModel {
  return {
    name: row.name,
    latestVersion: row.latestVersion,
    productionVersion: row.productionStack.at(-1) ?? null,
    rollbackVersion: row.productionStack.at(-2) ?? null,
    gate: fromStoredGate(row.gate),
    createdAt: row.createdAt.toISOString(),
  };
}

export async function findModel(db: Queries, name: string): Promise<Row.Model> {
  const row = await db.model.findUnique({ where: { name } });
  if (row) return row;
  await requireNotStarter(db, name);
  throw new NotFoundError(
    `there is no model "${name}". See "forewarn model list", or make it with "forewarn model register".`,
  );
}

/** Holds the model's row until `tx` ends, so that changes to one model take turns. */
export async function lockModel(tx: Queries, name: string): Promise<Row.Model> {
  await tx.$executeRaw`SELECT FROM "Model" WHERE name = ${name} FOR UPDATE`;
  return findModel(tx, name);
}

/** A model that this makes has no version yet, so `tx` must add one. */
export async function lockOrCreateModel(tx: Queries, name: string): Promise<Row.Model> {
  await requireNotStarter(tx, name);
  await tx.model.createMany({ data: { name, latestVersion: 0 }, skipDuplicates: true });
  return lockModel(tx, name);
}

export async function getModel(db: Queries, name: string): Promise<RegisteredModel> {
  if (!(await namesStarter(db, name))) return toModel(await findModel(db, name));
  const { version, createdAt } = await starterVersion();
  const versions = { latestVersion: version, productionVersion: version, rollbackVersion: null };
  return { name, ...versions, gate: fromStoredGate(null), createdAt };
}

export function listModels(db: Queries, query: PageQuery): Promise<Page<RegisteredModel>> {
  return findPage('seq', query, (page) => db.model.findMany(page), toModel);
}

export async function setGate(
  tx: Queries,
  name: string,
  gate: GatePolicy,
): Promise<RegisteredModel> {
  await lockModel(tx, name);
  if (gate.dataset) await lockDataset(tx, gate.dataset);
  return toModel(await tx.model.update({ where: { name }, data: { gate: toStoredGate(gate) } }));
}

export async function deleteModel(tx: Queries, name: string): Promise<void> {
  if ((await lockModel(tx, name)).productionStack.length > 0)
    throw new ConflictError(
      `model "${name}" has been in production, and that record is permanent. Delete its unused versions instead.`,
    );
  const where = { modelName: name };
  await tx.graphRefresh.deleteMany({ where });
  await tx.modelVersion.deleteMany({ where });
  await tx.graphVersion.deleteMany({ where });
  await tx.model
    .delete({ where: { name } })
    .catch(refuseIfReferredTo(`a monitor uses model "${name}". Give that another first.`));
}
