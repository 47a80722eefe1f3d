"""Class densities: normal, robust, mixtures and Parzen windows."""
