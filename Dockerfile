# One image for every part: `api`, `worker`, `watchdog` and `daemon` are its commands.
FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# A mounted repository may belong to another user id than the container's.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git git-lfs \
 && rm -rf /var/lib/apt/lists/* \
 && git config --system safe.directory '*'
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/bin bin
COPY docker/super-agent.sh /usr/local/bin/super-agent
COPY docker/prepare.sh /usr/local/bin/super-agent-prepare
COPY --from=build /app/dist dist
COPY --from=build /app/node_modules node_modules
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o node -g node -m 700 /data /data/machine
USER node
ENV SUPER_AGENT_HOME=/data
ENTRYPOINT ["super-agent"]
