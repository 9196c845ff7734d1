import { defineConfig } from "vite";
import { python } from "./playground/tools/plugin.ts";

export default defineConfig({
  root: "playground",
  // Relative addresses let the site stand under any path.
  base: "./",
  plugins: [python()],
  build: {
    outDir: "../dist/playground",
    emptyOutDir: true,
    rolldownOptions: { checks: { bundlerTimings: false } },
    chunkSizeWarningLimit: 1200,
    license: { fileName: "licenses.md" },
  },
});
