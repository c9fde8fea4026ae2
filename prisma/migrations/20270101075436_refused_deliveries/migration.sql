-- AlterTable
ALTER TABLE "AlertTarget" ADD COLUMN     "dropped" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "pausedUntil" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "Delivery" ADD COLUMN     "refusals" INTEGER NOT NULL DEFAULT 0;
