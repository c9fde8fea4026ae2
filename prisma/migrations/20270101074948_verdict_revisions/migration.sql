-- AlterTable
ALTER TABLE "Incident" ADD COLUMN     "noteBy" TEXT,
ADD COLUMN     "revision" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "Monitor" ADD COLUMN     "retirements" JSON NOT NULL DEFAULT '[]';

-- The latest reviewer is all that is known of who wrote an earlier note.
UPDATE "Incident" SET "noteBy" = "reviewedBy" WHERE "note" IS NOT NULL;
