# Writes the small R files that test_r_data.py reads. Run it in this folder; it needs the network package.
library(network)
dir.create("r_files", showWarnings = FALSE)
setwd("r_files")

people <- c("Zoë", "NA", "007", "7", "alone")
class <- network.initialize(5, directed = TRUE)
network.vertex.names(class) <- people
class %v% "grade" <- c(7, 8, 7, 9, NA)
class %v% "score" <- c(1.5, 2, NA, 4, 5)
class %v% "club" <- c("red", NA, "blue", "red", "blue")
class %v% "prefect" <- c(TRUE, FALSE, NA, FALSE, TRUE)
add.edges(class, c(1, 2, 4, 3, 1), c(2, 3, 1, 4, 4))
class %e% "hours" <- c(2, 0.5, 1, 3, 9)
delete.edges(class, 5)
class[2, 4] <- NA
class %n% "distance" <- outer(1:5, 1:5, function(i, j) 10 * i + j)
saveRDS(class, "class.rds")

events <- network(matrix(c(1, 0, 1, 1, 1, 0), 3), bipartite = 3, directed = FALSE)
delete.vertex.attribute(events, "vertex.names")
waves <- lapply(1:2, function(wave) {
  net <- network.initialize(3, directed = FALSE)
  network.vertex.names(net) <- c("a", "b", "c")
  add.edges(net, wave, wave + 1)
  net
})
saveRDS(waves, "waves.rds", compress = "xz")
adjacency <- matrix(c(0, 0, 1, 1, 0, NA, 0, 1, 0), 3, dimnames = list(c("a", "b", "c"), c("a", "b", "c")))
pairs <- data.frame(from = c("a", "b"), to = c("b", "c"))
save(class, events, waves, adjacency, pairs, file = "workspace.RData")
