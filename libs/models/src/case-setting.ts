import { atStep } from '@forewarn/features';
import { servicesOf, type Timeline } from '@forewarn/telemetry';
import type { ModelSetting } from './model.ts';

/** A pooled model on a case's own grid, and with its own system's entry services. */
export function settingFor<Setting extends ModelSetting>(
  shared: Setting,
  timeline: Timeline,
): Setting {
  if (!shared.features.pooled) return shared;
  const own = atStep(shared, timeline.stepSeconds);
  const services = new Set(servicesOf(timeline.series));
  const marked = own.features.marked.filter((service) => services.has(service));
  return { ...own, features: { ...own.features, marked } };
}
