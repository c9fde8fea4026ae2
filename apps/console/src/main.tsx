import { styleNonce } from './content-policy.ts';
import '@fontsource-variable/inter/wght.css';
import '@mantine/core/styles.css';
import './shell/styles.css';
import './widgets/widgets.css';
import { MantineProvider } from '@mantine/core';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter, RouterProvider } from 'react-router';
import { routes } from './routes.tsx';
import { queryClient } from './session/queries.ts';
import { theme, themeVariables } from './shell/theme.ts';

createRoot(document.querySelector('#root')!).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={themeVariables}
    defaultColorScheme="auto"
    getStyleNonce={() => styleNonce}
  >
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={createBrowserRouter(routes)} />
    </QueryClientProvider>
  </MantineProvider>,
);
