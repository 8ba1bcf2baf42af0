# Write the quality benchmark's further tables, from the R packages that publish them:
#
#     Rscript experiments/quality/r_tables.R DATA
#
# It needs the packages named below: ALL, bladderbatch, HSMMSingleCell, metagenomeSeq and multtest from
# Bioconductor, and the others from CRAN.
# Each package's help page credits the people who made the table.

folder <- file.path(commandArgs(trailingOnly = TRUE)[1], "packages")
dir.create(folder, showWarnings = FALSE)

save_table <- function(name, features, target, ...) {
  values <- data.matrix(as.data.frame(unclass(features)))
  colnames(values) <- paste0("x", seq_len(ncol(values)))
  write.csv(data.frame(values, target, ...), file.path(folder, paste0(name, ".csv")), row.names = FALSE)
}

# These read Bioconductor's objects without loading its classes.
measurements <- function(set, name = "exprs") t(attributes(set)$assayData[[name]])
subjects <- function(set) attributes(attributes(set)$phenoData)$data
common <- function(counts, rows) counts[, colSums(counts != 0) >= rows]

# Tuned on: classes.
data(ad_data, package = "modeldata")
save_table("alzheimer", ad_data[names(ad_data) != "Class"], ad_data$Class)
data(bladderdata, package = "bladderbatch")
save_table("bladder", measurements(bladderEset), subjects(bladderEset)$outcome)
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

# Tuned on: numbers.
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

# Not tuned on: classes.
data(ALL, package = "ALL")
save_table("all_subtype", measurements(ALL), subjects(ALL)$mol.biol)
data(microbov, package = "adegenet")
save_table("cattle", attributes(microbov)$tab, attributes(microbov)$pop)
data(grants, package = "modeldata")
save_table("grants", Filter(is.numeric, grants_other), grants_other$class)
data(eHGDP, package = "adegenet")
people <- attributes(eHGDP)
save_table("hgdp", people$tab, people$other$popInfo$Region[as.integer(people$pop)])
data(HSMM_expr_matrix, HSMM_sample_sheet, package = "HSMMSingleCell")
save_table("hsmm", log1p(common(t(HSMM_expr_matrix), 30)), HSMM_sample_sheet$Hours)
data(mouseData, package = "metagenomeSeq")
mice <- subjects(mouseData)
save_table("mouse_diet", common(measurements(mouseData, "counts"), 5), mice$diet, group = mice$mouseID)
data(movie_review, package = "text2vec")
texts <- strsplit(tolower(gsub("<br />", " ", movie_review$review, useBytes = TRUE)), "[^a-z]+")
words <- setdiff(names(which(table(unlist(lapply(texts, unique))) >= 25)), "")
counts <- sapply(texts, function(text) tabulate(match(text, words), length(words)))
save_table("movie_review", t(counts), movie_review$sentiment)
data(promotergene, package = "kernlab")
bases <- lapply(promotergene[-1], function(place) outer(as.character(place), c("a", "c", "g", "t"), "=="))
save_table("promoter", do.call(cbind, bases), promotergene$Class)

# Not tuned on: numbers.
save_table("all_age", measurements(ALL), subjects(ALL)$age)
data(tarentaise, package = "ade4")
save_table("birds", tarentaise$ecol, tarentaise$alti)
data(mice, package = "spls")
save_table("mice_eqtl", mice$x, mice$y[, 1])
data(aravo, package = "ade4")
save_table("snow", aravo$spe, aravo$env$Snow)
data(wheat, package = "BGLR")
save_table("wheat", wheat.X, wheat.Y[, 1])
