-- AlterTable
ALTER TABLE "Monitor" ADD COLUMN     "clearingSince" TIMESTAMPTZ(3),
ADD COLUMN     "deleted" BOOLEAN NOT NULL DEFAULT false;
