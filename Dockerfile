FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
# --build-arg TFJS_NODE=1 adds that backend. Its install script downloads libtensorflow for x86-64,
# and compiles the addon if it finds none ready-made.
ARG TFJS_NODE=0
RUN if [ "$TFJS_NODE" = 1 ]; then \
      apt-get update && apt-get install -y --no-install-recommends ca-certificates g++ make python3 \
      && npm install --save-prod --omit=dev --ignore-scripts --no-audit --no-fund @tensorflow/tfjs-node@4.22.0 \
      && npm run install --prefix node_modules/@tensorflow/tfjs-node; \
    fi

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/starter.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/prisma/migrations prisma/migrations
COPY --from=build /app/studies studies
COPY --from=build /app/dist dist
# A new volume takes its owner from the folder that it is mounted on.
RUN chmod +x dist/cli.js && ln -s /app/dist/cli.js /usr/local/bin/forewarn \
    && install -d -o node -g node /data /artifacts
USER node
ENV FOREWARN_DATA_DIR=/data
EXPOSE 7470
ENTRYPOINT ["forewarn"]
CMD ["serve", "--host", "0.0.0.0"]
