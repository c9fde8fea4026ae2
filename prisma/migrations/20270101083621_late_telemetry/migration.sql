-- AlterTable
ALTER TABLE "Checkpoint" DROP CONSTRAINT "Checkpoint_pkey",
ADD CONSTRAINT "Checkpoint_pkey" PRIMARY KEY ("monitorName", "role", "time");

-- AlterTable
ALTER TABLE "Monitor" ADD COLUMN     "settledUntil" TIMESTAMPTZ(3);

-- The batches of closed steps were not kept, so those steps cannot be amended.
UPDATE "Monitor" SET "settledUntil" = "closedUntil";
