site_name: workup
site_description: Diagnosis on a budget.
strict: true
use_directory_urls: false  # so that the built manual opens from a folder, with no server
exclude_docs: "*.py"
hooks: [docs/hooks.py]
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

theme:
  name: readthedocs
  highlightjs: false  # it would be loaded from another site
  navigation_depth: 2

markdown_extensions:
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            inherited_members: true
            filters: ["!^_"]

nav:
  - index.md
  - Tutorials:
      - tutorial.md
      - example.md
      - workbench.md
  - How to:
      - exports.md
      - goals.md
      - pathways.md
      - rounds.md
      - policies.md
      - outside.md
      - scale.md
      - validation.md
      - certificates.md
      - flowchart.md
      - bedside.md
      - hospital.md
      - study.md
      - markers.md
  - Explanation:
      - report.md
      - unrecorded.md
      - patients.md
      - methods.md
      - neural.md
      - benchmarks.md
      - evidence-benchmarks.md
      - study-benchmarks.md
      - paper.md
  - Reference:
      - glossary.md
      - commands.md
      - api.md
      - files.md
      - dictionary.md
      - menu.md
      - limits.md
