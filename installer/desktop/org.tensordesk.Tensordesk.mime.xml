<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensordesk-workspace">
    <comment>Tensordesk workspace</comment>
    <sub-class-of type="application/zip"/>
    <icon name="org.tensordesk.Tensordesk"/>
    <glob pattern="*.tdesk"/>
  </mime-type>
</mime-info>
