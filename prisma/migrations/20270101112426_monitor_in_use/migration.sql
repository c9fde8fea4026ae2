-- AlterTable
ALTER TABLE "Monitor" ADD COLUMN     "inUse" JSON;
