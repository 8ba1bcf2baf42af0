"""The experiments of Brester et al. (2015) and Li and Akagi (2018), and the questions that they raise."""
