"""Recipes, fusion, diversity, selection and the fitted ensemble."""
