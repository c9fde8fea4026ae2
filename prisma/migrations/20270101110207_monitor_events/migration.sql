-- CreateTable
CREATE TABLE "Release" (
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "service" TEXT NOT NULL,
    "time" TIMESTAMPTZ(3) NOT NULL,
    "note" TEXT,
    "stepTime" TIMESTAMPTZ(3),
    "createdBy" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Release_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Acceptance" (
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "services" TEXT[],
    "stepTime" TIMESTAMPTZ(3),
    "createdBy" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Acceptance_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Maintenance" (
    "id" UUID NOT NULL,
    "seq" SERIAL NOT NULL,
    "monitorName" TEXT NOT NULL,
    "from" TIMESTAMPTZ(3) NOT NULL,
    "to" TIMESTAMPTZ(3) NOT NULL,
    "services" TEXT[],
    "note" TEXT,
    "createdBy" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Maintenance_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Release_monitorName_stepTime_idx" ON "Release"("monitorName", "stepTime");

-- CreateIndex
CREATE UNIQUE INDEX "Release_monitorName_time_service_key" ON "Release"("monitorName", "time", "service");

-- CreateIndex
CREATE INDEX "Acceptance_monitorName_stepTime_idx" ON "Acceptance"("monitorName", "stepTime");

-- CreateIndex
CREATE UNIQUE INDEX "Maintenance_seq_key" ON "Maintenance"("seq");

-- CreateIndex
CREATE INDEX "Maintenance_monitorName_to_idx" ON "Maintenance"("monitorName", "to");

-- AddForeignKey
ALTER TABLE "Release" ADD CONSTRAINT "Release_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Acceptance" ADD CONSTRAINT "Acceptance_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Maintenance" ADD CONSTRAINT "Maintenance_monitorName_fkey" FOREIGN KEY ("monitorName") REFERENCES "Monitor"("name") ON DELETE CASCADE ON UPDATE CASCADE;
