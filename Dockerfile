FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build
# The peer dependencies are also development dependencies, and pruning those would remove them.
RUN node -e "const p = require('./package.json'); \
      for (const name in p.peerDependencies) { p.dependencies[name] = p.peerDependencies[name]; delete p.devDependencies[name]; } \
      delete p.peerDependencies; \
      fs.writeFileSync('package.json', JSON.stringify(p, null, 2))" \
    && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
ENV NODE_ENV=production HOST=0.0.0.0 PORT=4000
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY bin bin
# The app itself stays TypeScript, and is loaded through tsx.
COPY package.json tsconfig.json tidemark.config.ts ./
COPY --from=build /app/modules modules
USER node
EXPOSE 4000
CMD ["node", "bin/tidemark.js", "start"]
