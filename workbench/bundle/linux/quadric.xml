<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-quadric-project">
    <comment>Quadric project</comment>
    <sub-class-of type="application/x-hdf"/>
    <icon name="quadric"/>
    <glob pattern="*.quadric"/>
  </mime-type>
</mime-info>
