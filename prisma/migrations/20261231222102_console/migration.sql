-- AlterTable
ALTER TABLE "Experiment" ADD COLUMN     "name" TEXT;

-- AlterTable
ALTER TABLE "Sweep" ADD COLUMN     "name" TEXT;

-- CreateTable
CREATE TABLE "Session" (
    "sha256" TEXT NOT NULL,
    "tokenSha256" TEXT NOT NULL,
    "isLink" BOOLEAN NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("sha256")
);

-- CreateIndex
CREATE INDEX "Session_expiresAt_idx" ON "Session"("expiresAt");
