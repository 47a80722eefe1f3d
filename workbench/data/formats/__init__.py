"""One module for each further file format. `workbench.data.readers` has the interface and the table of formats."""
