# Write the quality benchmark's further tables, from the R packages that publish them:
#
#     Rscript experiments/quality/r_tables.R DATA
#
# It needs the packages named below: bladderbatch and multtest from Bioconductor, and the others from CRAN.
# Each package's help page credits the people who made the table.

folder <- file.path(commandArgs(trailingOnly = TRUE)[1], "r")
dir.create(folder, showWarnings = FALSE)

save_table <- function(name, features, target) {
  values <- data.matrix(as.data.frame(unclass(features)))
  colnames(values) <- paste0("x", seq_len(ncol(values)))
  write.csv(data.frame(values, target), file.path(folder, paste0(name, ".csv")), row.names = FALSE)
}

# Tuned on.
data(ad_data, package = "modeldata")
save_table("alzheimer", ad_data[names(ad_data) != "Class"], ad_data$Class)
data(bladderdata, package = "bladderbatch")
slots <- attributes(bladderEset)
save_table("bladder", t(slots$assayData$exprs), attributes(slots$phenoData)$data$outcome)
data(segmentationData, package = "caret")
save_table("cells", segmentationData[-(1:3)], segmentationData$Class)
data(DNA, package = "mlbench")
save_table("dna", DNA[names(DNA) != "Class"], DNA$Class)
data(fruit, package = "rrcov")
save_table("fruit", fruit[-1], fruit$cultivar)
data(golub, package = "multtest")
save_table("golub", t(golub), golub.cl)
data(khan2001, package = "sda")
save_table("khan", khan2001$x, khan2001$y)
data(mayonnaise, package = "pls")
save_table("mayonnaise", mayonnaise$NIR, mayonnaise$oil.type)
data(mdrr, package = "caret")
save_table("mdrr", mdrrDescr, mdrrClass)
data(prostate, package = "spls")
save_table("prostate", prostate$x, prostate$y)

# Not tuned on: classes.
data(brain, package = "rda")
save_table("brain", brain.x, brain.y)
data(yeast, package = "kohonen")
save_table("cell_cycle", do.call(cbind, yeast[names(yeast) != "class"]), yeast$class)
data(nki70, package = "penalized")
save_table("nki70", nki70[-(1:7)], nki70$ER)
data(Phenyl, package = "chemometrics")
save_table("phenyl", Phenyl[-1], Phenyl$grp)
sounds <- c("aa", "ao", "dcl", "iy", "sh")
data(list = sounds, package = "fds")
save_table("phoneme", do.call(rbind, lapply(sounds, function(name) t(get(name)$y))), rep(sounds, each = 400))

# Not tuned on: numbers.
data(NIR, package = "chemometrics")
save_table("glucose", NIR$xNIR, NIR$yGlcEtOH$Glucose)
data(ozoneI, package = "spikeslab")
save_table("ozone", ozoneI[-1], ozoneI$ozone)
data(PAC, package = "chemometrics")
save_table("pac", PAC$X, PAC$y)
data(gasoline, package = "pls")
save_table("gasoline", gasoline$NIR, gasoline$octane)
data(yeast, package = "spls")
save_table("yeast", yeast$x, yeast$y[, 1])
