import { fileURLToPath } from "node:url";
import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

const gateway = process.env.AGENTEVOLVER_GATEWAY_URL ?? "http://127.0.0.1:9876";

/** KaTeX names each font in three formats, and every browser that runs this page takes the first. */
const woff2Only: Plugin = {
  name: "woff2-only",
  enforce: "pre",
  transform: (css, id) =>
    id.endsWith("/katex.css") ? css.replace(/, url\([^)]+\.(woff|ttf)\) format\([^)]+\)/g, "") : null,
};

export default defineConfig({
  plugins: [react(), tailwindcss(), woff2Only],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  server: {
    // The gateway admits a page whose Origin equals the request's Host, so Host must pass unchanged.
    proxy: { "/ws": { target: gateway, ws: true, changeOrigin: false } },
  },
  build: {
    outDir: "../agentevolver/gateway/static",
    emptyOutDir: true,
    manifest: true,
    // The Content-Security-Policy admits no font from a data: address.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
  },
});
