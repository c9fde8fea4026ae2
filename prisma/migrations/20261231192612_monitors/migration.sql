-- CreateEnum
CREATE TYPE "ScoreRole" AS ENUM ('production', 'shadow');

-- CreateEnum
CREATE TYPE "Verdict" AS ENUM ('unreviewed', 'confirmed', 'dismissed');

-- CreateEnum
CREATE TYPE "CandidateStatus" AS ENUM ('queued', 'running', 'succeeded', 'failed');

-- CreateTable
CREATE TABLE "Monitor" (
    "name" TEXT NOT NULL,
    "seq" SERIAL NOT NULL,
    "settings" JSON NOT NULL,
    "modelName" TEXT,
    "shadowVersion" INTEGER,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "lease" UUID,
    "leaseHolder" TEXT,
    "leaseUntil" TIMESTAMPTZ(3),
    "progress" JSON,
    "closedUntil" TIMESTAMPTZ(3),
    "committedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Monitor_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "TelemetryBatch" (
    "seq" BIGSERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "content" BYTEA NOT NULL,
    "receivedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "neededSeconds" DOUBLE PRECISION,

    CONSTRAINT "TelemetryBatch_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "RecordedStep" (
    "monitorName" TEXT NOT NULL,
    "time" TIMESTAMPTZ(3) NOT NULL,
    "seconds" INTEGER NOT NULL,
    "hasValues" BOOLEAN NOT NULL,
    "content" BYTEA NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "RecordedStep_pkey" PRIMARY KEY ("monitorName","time")
);

-- CreateTable
CREATE TABLE "Checkpoint" (
    "monitorName" TEXT NOT NULL,
    "role" "ScoreRole" NOT NULL,
    "identity" TEXT NOT NULL,
    "time" TIMESTAMPTZ(3) NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "Checkpoint_pkey" PRIMARY KEY ("monitorName","role")
);

-- CreateTable
CREATE TABLE "Score" (
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "role" "ScoreRole" NOT NULL,
    "time" TIMESTAMPTZ(3) NOT NULL,
    "modelName" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "state" TEXT NOT NULL,
    "risk" DOUBLE PRECISION,
    "suspect" TEXT,
    "prediction" JSON NOT NULL,
    "closedAt" TIMESTAMPTZ(3) NOT NULL,
    "scoredAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Score_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Incident" (
    "id" UUID NOT NULL,
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "verdict" "Verdict" NOT NULL DEFAULT 'unreviewed',
    "raisedAt" TIMESTAMPTZ(3),
    "criticalAt" TIMESTAMPTZ(3),
    "resolvedAt" TIMESTAMPTZ(3),
    "raisedBy" JSON,
    "start" TIMESTAMPTZ(3),
    "failure" TIMESTAMPTZ(3),
    "end" TIMESTAMPTZ(3),
    "service" TEXT,
    "fault" TEXT,
    "note" TEXT,
    "reviewedBy" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Incident_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Alert" (
    "id" UUID NOT NULL,
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "firing" BOOLEAN NOT NULL,
    "content" JSON NOT NULL,
    "sentAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Alert_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AlertTarget" (
    "name" TEXT NOT NULL,
    "seq" SERIAL NOT NULL,
    "settings" JSON NOT NULL,
    "deliveredAt" TIMESTAMPTZ(3),
    "error" TEXT,

    CONSTRAINT "AlertTarget_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" UUID NOT NULL,
    "seq" SERIAL NOT NULL,
    "targetName" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "alert" JSON NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "dueAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Candidate" (
    "id" UUID NOT NULL,
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "modelName" TEXT NOT NULL,
    "request" JSON NOT NULL,
    "status" "CandidateStatus" NOT NULL DEFAULT 'queued',
    "claimedAt" TIMESTAMPTZ(3),
    "dataset" TEXT,
    "experimentId" UUID,
    "refreshId" UUID,
    "version" INTEGER,
    "error" TEXT,
    "createdBy" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Candidate_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "Monitor_seq_key" ON "Monitor"("seq");

-- CreateIndex
CREATE INDEX "TelemetryBatch_monitorName_neededSeconds_seq_idx" ON "TelemetryBatch"("monitorName", "neededSeconds", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "TelemetryBatch_monitorName_key_key" ON "TelemetryBatch"("monitorName", "key");

-- CreateIndex
CREATE INDEX "RecordedStep_monitorName_createdAt_idx" ON "RecordedStep"("monitorName", "createdAt");

-- CreateIndex
CREATE INDEX "Score_monitorName_scoredAt_idx" ON "Score"("monitorName", "scoredAt");

-- CreateIndex
CREATE UNIQUE INDEX "Score_monitorName_role_time_key" ON "Score"("monitorName", "role", "time");

-- CreateIndex
CREATE UNIQUE INDEX "Incident_seq_key" ON "Incident"("seq");

-- CreateIndex
CREATE INDEX "Incident_monitorName_seq_idx" ON "Incident"("monitorName", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Alert_seq_key" ON "Alert"("seq");

-- CreateIndex
CREATE INDEX "Alert_monitorName_firing_idx" ON "Alert"("monitorName", "firing");

-- CreateIndex
CREATE UNIQUE INDEX "AlertTarget_seq_key" ON "AlertTarget"("seq");

-- CreateIndex
CREATE UNIQUE INDEX "Delivery_seq_key" ON "Delivery"("seq");

-- CreateIndex
CREATE INDEX "Delivery_targetName_subject_seq_idx" ON "Delivery"("targetName", "subject", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Candidate_seq_key" ON "Candidate"("seq");

-- CreateIndex
CREATE INDEX "Candidate_monitorName_seq_idx" ON "Candidate"("monitorName", "seq");

-- CreateIndex
CREATE INDEX "Candidate_status_idx" ON "Candidate"("status");

-- AddForeignKey
ALTER TABLE "Monitor" ADD CONSTRAINT "Monitor_modelName_fkey" FOREIGN KEY ("modelName") REFERENCES "Model"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "TelemetryBatch" ADD CONSTRAINT "TelemetryBatch_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RecordedStep" ADD CONSTRAINT "RecordedStep_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Checkpoint" ADD CONSTRAINT "Checkpoint_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Score" ADD CONSTRAINT "Score_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Incident" ADD CONSTRAINT "Incident_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Alert" ADD CONSTRAINT "Alert_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Delivery" ADD CONSTRAINT "Delivery_targetName_fkey" FOREIGN KEY ("targetName") REFERENCES "AlertTarget"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Candidate" ADD CONSTRAINT "Candidate_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;
