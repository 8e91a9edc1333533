# `make site` lays out docs_dir, and then serves this.
site_name: Warpsmith
docs_dir: build/site-source
site_dir: build/site
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
not_in_nav: "*.page.md"
nav:
  - README.md
  - docs/install.md
  - Tutorial:
      - docs/tutorial/1-first-kernel.md
      - docs/tutorial/2-grids.md
      - docs/tutorial/3-shared-memory.md
      - docs/tutorial/4-races.md
      - docs/tutorial/5-profile.md
      - docs/tutorial/6-tuning.md
      - docs/tutorial/7-gradient.md
      - docs/tutorial/8-frameworks.md
      - docs/tutorial/9-cpp.md
  - Manual:
      - docs/language.md
      - docs/migration.md
      - docs/checking.md
      - docs/debugging.md
      - docs/derivatives.md
      - docs/reference.md
      - docs/math.md
      - docs/collectives.md
      - docs/random.md
      - docs/types.md
      - docs/host.md
      - docs/tuning.md
      - docs/devices.md
      - docs/interop.md
      - docs/frameworks.md
      - docs/cpp.md
      - docs/performance.md
  - Development:
      - docs/gpu-testing.md
      - docs/architecture.md
      - CONTRIBUTING.md
