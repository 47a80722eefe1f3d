"""The method `checklist`: a short list of limits on measurements and on formulas of them."""
