# Fits rpart to every table in a folder. Each `N.csv` has training rows, then rows to predict, whose `y` is
# empty. `cases.csv` has the settings. The results go to `N.frame`, `N.splits`, `N.levels` and `N.predicted`.

library(rpart)
setwd(commandArgs(trailingOnly = TRUE)[1])
cases <- read.csv("cases.csv")

for (at in seq_len(nrow(cases))) {
  case <- cases[at, ]
  table <- read.csv(paste0(case$name, ".csv"), na.strings = "", stringsAsFactors = TRUE)
  training <- table[!is.na(table$y), ]
  weight <- training$weight
  training$weight <- NULL

  # A negative cp keeps the splits that lower impurity without lowering the errors.
  control <- rpart.control(
    cp = -1, xval = 0, maxcompete = 0, maxsurrogate = 5, usesurrogate = 2, surrogatestyle = 0,
    minsplit = case$minsplit, minbucket = case$minbucket, maxdepth = case$maxdepth
  )
  fit <- if (case$split == "anova") {
    rpart(y ~ ., training, weights = weight, method = "anova", control = control)
  } else {
    rpart(y ~ ., training, weights = weight, method = "class", parms = list(split = case$split), control = control)
  }

  save <- function(part, suffix) write.csv(part, paste0(case$name, suffix))
  save(fit$frame[c("var", "n", "wt", "dev", "nsurrogate")], ".frame")
  save(fit$splits, ".splits")
  save(fit$csplit, ".levels")
  save(predict(fit, table[is.na(table$y), ]), ".predicted")
}
