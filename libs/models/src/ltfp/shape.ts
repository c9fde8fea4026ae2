import { layoutOf } from '@forewarn/features';
import type { ModelSetting } from '../model.ts';
import type { NetworkShape } from './network.ts';

export function shapeOf({ config, features }: ModelSetting): NetworkShape {
  const { hidden, temporalLayers, graphLayers } = config.network;
  return {
    inputWidths: layoutOf(features).widths,
    hidden,
    temporalLayers,
    graphLayers,
    learnsEdgeMix: config.graph.variant === 'learned',
  };
}
