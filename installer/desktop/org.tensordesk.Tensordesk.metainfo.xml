<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tensordesk.Tensordesk</id>
  <name>Tensordesk</name>
  <summary>Workbench for interactive tensor analysis</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      Open recordings, arrays and tables, apply transforms, spectra, filters and decompositions, and watch the results in
      plots that have the right units. Each click is a line of Python, and an analysis ends in figures and reports.
    </p>
  </description>
  <launchable type="desktop-id">org.tensordesk.Tensordesk.desktop</launchable>
  <provides>
    <binary>tensordesk</binary>
    <mediatype>application/x-tensordesk-workspace</mediatype>
    <python3>tensordesk</python3>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
