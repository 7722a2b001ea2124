# Substitutions and hashing, for about 0.5 s.
my %seen;
for my $n (1 .. 450000) { $_ = "word" . $n * 7919 % 5003; s/(\d)(\d)/$2$1/; $seen{$_}++ }
print join(",", sort keys %seen);
